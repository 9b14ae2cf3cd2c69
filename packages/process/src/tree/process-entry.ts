/** Names one process for good. A pid alone does not, because the system gives it out again. */
export interface Identity {
  readonly pid: number;
  /** When it started, in the platform's own unit. */
  readonly start: number;
}

/** A process that is running. */
export interface ProcessEntry extends Identity {
  readonly parent: number;
  /** The pid of the leader of its session, or of its process group where `ps` gives no session. */
  readonly leader: number;
  readonly tags: readonly string[];
}

/** How one platform shows its processes. */
export interface ProcessSource {
  /** Every running process, or at least those that started at or after `since`. */
  list(since: number): Promise<ProcessEntry[]>;
  /** The start of a process that has not been reaped. */
  startOf(pid: number): number;
}
