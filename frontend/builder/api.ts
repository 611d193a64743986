// The server's routes. Their types come from `make api-types`.

import { QueryClient, useMutation, useQuery, type UseQueryOptions, useSuspenseQuery } from "@tanstack/react-query";
import { useRef } from "react";
import type { components, paths } from "../generated/api";
import { language } from "../shared/language";
import { t } from "../shared/phrases";
import { fieldsOf, typed } from "./json";
import { type Answer, forgetUnanswered, sendOnce } from "./once";

export type Api = components["schemas"];

type Method = "get" | "post" | "put" | "delete";
type Path<M extends Method> = { [P in keyof paths]: paths[P][M] extends object ? P : never }[keyof paths];
type Part<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;
type Input<O> = O extends { parameters: { path?: infer InPath; query?: infer InQuery } }
  ? Part<InPath> &
      Part<InQuery> &
      (O extends { requestBody: { content: { "application/json": infer B } } } ? { body: B } : { body?: Blob })
  : never;
type Output<O> = O extends { responses: { 200: { content: { "application/json": infer R } } } } ? R : null;

export class Refusal extends Error {
  /** The status is 0 when the server did not answer. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  get mayPass(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

export const queries = new QueryClient({
  defaultOptions: {
    // The server may well be on this machine, so the browser's idea of being offline says nothing.
    queries: { networkMode: "always", retry: (count, error) => count < 2 && error instanceof Refusal && error.mayPass },
    mutations: { networkMode: "always" },
  },
});

/** These only look something up, carry a revision or change nothing the second time. A key would cost a write. */
const SAFE_TO_REPEAT: string[] = [
  "put /workflows/{slug}",
  "post /proposals",
  "delete /proposals/{ticket}",
  "post /tool/review",
  "post /tool/curl",
  "post /tool/guards",
  "post /connections/look",
  "post /connections/ticket",
  "post /marks/search",
  "post /workflows/{slug}/sheets/preview",
  "post /knowledge/{base}/search",
  "put /knowledge/{base}/document",
  "put /inbox/{conversation_id}/claim",
  "post /inbox/{conversation_id}/assistance",
  "post /end-users/look",
  "post /end-users/export",
  "post /sources/openapi/document",
  "post /sources/openapi/offers",
  "post /sources/mcp/offers",
];

async function send(method: Method, url: string, body: string | Blob | undefined, key?: string): Promise<Answer> {
  const headers = {
    "X-Callboard": "builder",
    "Accept-Language": language,
    "Content-Type": "application/json",
    ...(key && { "Idempotency-Key": key }),
  };
  try {
    const response = await fetch(url, { method: method.toUpperCase(), headers, body });
    const [status, text] = [response.status, await response.text()];
    return { status, text, isLost: status >= 500 && !fieldsOf(typed(text)).error };
  } catch {
    return { status: 0, text: "", isLost: true };
  }
}

export async function call<M extends Method, P extends Path<M>>(
  method: M,
  path: P,
  input: Input<paths[P][M]>,
): Promise<Output<paths[P][M]>> {
  const { body, ...parameters } = input as Record<string, unknown>;
  const query = Object.entries(parameters).filter(([name, value]) => value && !path.includes(`{${name}}`));
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(parameters[name])));
  const url = `/builder${filled}?${new URLSearchParams(query as string[][])}`;
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const isSafeToRepeat = method === "get" || SAFE_TO_REPEAT.includes(`${method} ${path}`);
  const { status, text } = await (isSafeToRepeat
    ? send(method, url, content)
    : sendOnce(`${method} ${url}`, content, (key) => send(method, url, content, key)));
  if (status >= 200 && status < 300) return (text ? typed(text) : null) as Output<paths[P][M]>;
  if (status === 401) void queries.invalidateQueries({ queryKey: ["/session"] });
  const { error } = fieldsOf(typed(text));
  if (typeof error === "string") throw new Refusal(status, error);
  throw new Refusal(
    status,
    status ? t("The server answered {status}. Its log has the cause.", { status }) : t("The server cannot be reached."),
  );
}

type Options<R> = Omit<UseQueryOptions<R>, "queryKey" | "queryFn">;

export function useGet<P extends Path<"get">>(
  path: P,
  input: Input<paths[P]["get"]>,
  options?: Options<Output<paths[P]["get"]>>,
) {
  return useQuery({ queryKey: [path, input], queryFn: () => call("get", path, input), ...options });
}

/** A change on the server, after which all that is shown is read again. */
export function useAction<Result, Given = void>(
  act: (given: Given) => Promise<Result>,
  then?: (result: Result) => void,
) {
  const underWay = useRef(new Set<Given>()); // a second press can come before the button is drawn as busy
  const action = useMutation({
    mutationFn: act,
    onSuccess: async (result) => {
      forgetUnanswered();
      await queries.invalidateQueries();
      then?.(result);
    },
    onSettled: (_result, _error, given) => underWay.current.delete(given),
  });
  const mutate: typeof action.mutate = (...[given, options]) => {
    if (underWay.current.has(given as Given)) return;
    underWay.current.add(given as Given);
    action.mutate(given as Given, options);
  };
  return { ...action, mutate };
}

export const useSession = (): Api["Session"] =>
  useSuspenseQuery({ queryKey: ["/session"], queryFn: () => call("get", "/session", {}) }).data;

export const useCatalog = (): Api["Catalog"] =>
  useSuspenseQuery({ queryKey: ["/catalog"], queryFn: () => call("get", "/catalog", {}), staleTime: 5000 }).data;

export type Rights = Record<"isAdmin" | "isAgent" | "isLimited" | "canBuild" | "canDecide", boolean>;

export function useRights(): Rights {
  const { role, is_limited: isLimited = false } = useSession().me ?? {};
  const [isAdmin, isAgent] = [role === "admin", role === "agent"];
  return { isAdmin, isAgent, isLimited, canBuild: isAdmin || role === "builder", canDecide: isAdmin || isAgent };
}
