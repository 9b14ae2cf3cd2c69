export { toAgUiResponse } from "./ag-ui.ts";
export { toUIMessageStreamResponse } from "./ui-message-stream.ts";
