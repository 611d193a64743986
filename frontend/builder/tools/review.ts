import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { call } from "../api";
import { type Fields, parseJson } from "../json";
import { useSettled } from "../ui/Page";

/** What the server makes of a tool as it is typed. */
export function useReview(tool: Fields) {
  const settled = useSettled(JSON.stringify(tool));
  return useQuery({
    queryKey: ["/tool/review", settled],
    queryFn: () => call("post", "/tool/review", { body: { tool: parseJson(settled) as Fields, secrets: {} } }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
