import type { Stage } from "../stage/stage.ts";

/** One table of the benchmarks. */
export interface Measure {
  /** What `npm run bench -- NAME` selects it by. */
  readonly name: string;
  readonly title: string;
  /** Rounds that run first and are not counted. */
  readonly warmUp: number;
  readonly rounds: number;
  readonly targets?: readonly Target[];
  readonly limits?: readonly Limit[];
  /** The column that goes into the chart. */
  readonly charted?: string;
  /** Gives each figure a row and each contender a column, for a measure with many figures. */
  readonly sideways?: boolean;
  /** Sets the contenders up. The first is the base of the table's ratios. */
  contenders(stage: Stage): Promise<readonly Contender[]>;
}

/** One row of a table. */
export interface Contender {
  readonly name: string;
  /** Does the work once. It must throw if the answer is wrong. */
  sample(): Promise<Figures>;
}

/** Figures by column heading, which names the unit. Less is better. */
export type Figures = Readonly<Record<string, number>>;

/** Every figure of `contender` must stay `under` this. */
export interface Limit {
  readonly contender: string;
  readonly under: number;
}

/** In `column`, `contender` may take `atMost` times what `of` takes. */
export interface Target {
  readonly column: string;
  readonly contender: string;
  readonly atMost: number;
  readonly of: string;
}
