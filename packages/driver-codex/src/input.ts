import { DroverError, fileAsText, type Part } from "@drover/core";

/** A prompt as the `input` of a turn. A native message is one of Codex's own input items, or a list of them. */
export function toUserInput(parts: readonly Part[]): unknown[] {
  return parts.flatMap((part) => {
    if (part.type === "native") return part.message;
    if (part.type === "image") return { type: "image", url: `data:${part.mediaType};base64,${part.data}` };
    if (part.type === "text") return { type: "text", text: part.text };
    const text = fileAsText(part);
    if (text !== undefined) return { type: "text", text };
    const remedy = "Put it in the workspace, and name it in the prompt.";
    throw new DroverError(
      "unsupported",
      `Codex cannot take "${part.name}", a file of type ${part.mediaType}. ${remedy}`,
    );
  });
}
