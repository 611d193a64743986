import { useGet } from "../api";

/** Workflows' names by slug. They come with the Inbox's own route, as an agent may not list workflows. */
export const useWorkflowNames = (): Map<string, string> =>
  new Map(Object.entries(useGet("/inbox/desk", {}).data?.workflows ?? {}));
