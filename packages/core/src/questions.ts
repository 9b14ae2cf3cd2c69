/** Something that the agent asks its user. All of it comes from the agent: show it as text. */
export interface Question {
  readonly id: string;
  readonly text: string;
  /** What the agent suggests. An answer is a label, or any other text. */
  readonly options?: readonly { readonly label: string; readonly description?: string }[];
  /** Whether several options may be chosen. */
  readonly multiple?: boolean;
  /** When it is declined if nobody has answered, as an ISO 8601 time. */
  readonly expiresAt?: string;
}

/** An answer: one text, or several for a question that allows `multiple`. */
export type Answer = string | readonly string[];
