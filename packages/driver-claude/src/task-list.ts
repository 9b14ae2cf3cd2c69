import type { PlanStep } from "@drover/core";
import { z } from "zod";

const status = z.enum(["pending", "in_progress", "completed"]);
const todos = z.object({ todos: z.array(z.object({ content: z.string(), status })) });
const created = z.object({ task: z.object({ id: z.string(), subject: z.string() }) });
const listed = z.object({ tasks: z.array(z.object({ id: z.string(), subject: z.string(), status })) });
const update = z.object({
  taskId: z.string(),
  subject: z.string().optional(),
  status: status.or(z.literal("deleted")).optional(),
});

/** Follows Claude Code's plan, which one tool writes whole and others change a step at a time. */
export class TaskList {
  #steps = new Map<string, PlanStep>();

  /** The plan after a successful tool call, or nothing if the call did not touch it. */
  apply(name: string, input: unknown, result: unknown): PlanStep[] | undefined {
    if (name === "TodoWrite") {
      return todos.safeParse(input).data?.todos.map((todo) => ({ text: todo.content, status: todo.status }));
    }
    const changed =
      (name === "TaskCreate" && this.#create(result)) ||
      (name === "TaskUpdate" && this.#update(input)) ||
      (name === "TaskList" && this.#replace(result));
    return changed ? [...this.#steps.values()] : undefined;
  }

  #create(result: unknown): boolean {
    const task = created.safeParse(result).data?.task;
    if (task) this.#steps.set(task.id, { text: task.subject, status: "pending" });
    return task !== undefined;
  }

  #update(input: unknown): boolean {
    const change = update.safeParse(input).data;
    const step = change && this.#steps.get(change.taskId);
    if (!change || !step) return false;
    if (change.status === "deleted") return this.#steps.delete(change.taskId);
    this.#steps.set(change.taskId, { text: change.subject ?? step.text, status: change.status ?? step.status });
    return true;
  }

  #replace(result: unknown): boolean {
    const tasks = listed.safeParse(result).data?.tasks;
    if (tasks) this.#steps = new Map(tasks.map((task) => [task.id, { text: task.subject, status: task.status }]));
    return tasks !== undefined;
  }
}
