import { createContext } from "react";
import type { Fields } from "../json";

export interface Surroundings {
  /** The paths that a template here can read, such as lookup.result. */
  variables: string[];
  /** The whole config that a field is part of. */
  config: Fields;
  isReadOnly?: boolean;
}

export const SurroundingsContext = createContext<Surroundings>({ variables: [], config: {} });

export interface WidgetProps {
  label: string;
  value: unknown;
  onChange: (value: unknown) => void;
}
