import { useGet } from "./api";

/** Gives a workflow's name by its slug, or the slug while the list loads or if the workflow has been deleted. */
export function useWorkflowName(): (slug: string) => string {
  const { data: workflows = [] } = useGet("/workflows", {});
  return (slug) => workflows.find((each) => each.slug === slug)?.name ?? slug;
}
