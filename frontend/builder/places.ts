import {
  BookOpen,
  ChartColumn,
  Cpu,
  FlaskConical,
  Inbox,
  ListTree,
  type LucideIcon,
  Settings,
  Sheet,
  ThumbsDown,
  Workflow,
  Wrench,
} from "lucide-react";
import type { Phrase } from "../shared/phrases";
import type { Rights } from "./api";

/** The builder's main pages that a person may open, for the navigation and the search. */
export function placesFor({ isAdmin, isAgent, canDecide }: Rights) {
  const places: [path: string, name: Phrase, icon: LucideIcon, isAllowed: boolean][] = [
    ["/", "Workflows", Workflow, !isAgent],
    ["/tools", "Tools", Wrench, !isAgent],
    ["/knowledge", "Knowledge", BookOpen, !isAgent],
    ["/models", "Models", Cpu, isAdmin],
    ["/inbox", "Inbox", Inbox, canDecide],
    ["/dashboard", "Dashboard", ChartColumn, !isAgent],
    ["/tests", "Test sets", FlaskConical, !isAgent],
    ["/sheets", "Spreadsheets", Sheet, !isAgent],
    ["/runs", "Runs", ListTree, !isAgent],
    ["/reviews", "Reviews", ThumbsDown, !isAgent],
    ["/settings", "Settings", Settings, true],
  ];
  return places.flatMap(([path, name, icon, isAllowed]) => (isAllowed ? { path, name, icon } : []));
}
