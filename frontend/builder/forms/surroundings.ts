import { createContext } from "react";
import type { Fields } from "../json";

/** The paths that a template can read, such as lookup.result, each with what is known of its schema. */
export type Variables = Record<string, unknown>;

export interface Surroundings {
  variables: Variables;
  /** The whole config that a field is part of. */
  config: Fields;
  isReadOnly?: boolean;
}

export const SurroundingsContext = createContext<Surroundings>({ variables: {}, config: {} });

export interface WidgetProps {
  label: string;
  value: unknown;
  onChange: (value: unknown) => void;
}
