import { createContext, type ReactNode } from "react";
import type { Fields } from "../json";

/** The paths that a template can read, such as lookup.result, each with what is known of its schema. */
export type Variables = Record<string, unknown>;

/** What a chip says of a variable. */
export interface Meaning {
  node?: { title: string; color: string };
  /** The path, without the node's id. */
  rest: string;
  /** In the last test. */
  value?: string;
}

/** It gives nothing for a name that it does not know, such as that of a template's own `for`. */
export type Explain = (path: string) => Meaning | undefined;

export interface Surroundings {
  variables: Variables;
  /** The whole config that a field is part of. */
  config: Fields;
  isReadOnly?: boolean;
  // Only a node's form has the rest.
  /** The node's title. */
  owner?: string;
  explain?: Explain;
  /** Says which test the values are from. */
  aboutValues?: ReactNode;
  openTool?: (name: string) => void;
  /** Opens the form for a new tool, which is then put into this field of the config. */
  makeTool?: (field: "tool" | "tools") => void;
}

export const SurroundingsContext = createContext<Surroundings>({ variables: {}, config: {} });

export interface WidgetProps {
  label: string;
  value: unknown;
  onChange: (value: unknown) => void;
}
