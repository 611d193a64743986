// The browser's trip to the single sign-on provider. The server's half is callboard/accounts/sso/flow.py.

import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";

export const CALLBACK = "/sso/callback";
const ASKED_FOR = "callboard.askedFor";

/** The address that this tab showed before the trip. It never leaves the browser, so no link can forge it. */
export const askedFor = (): string => sessionStorage.getItem(ASKED_FOR) ?? "/";

export function goToProvider(url: string): void {
  if (location.pathname !== CALLBACK) sessionStorage.setItem(ASKED_FOR, location.href);
  location.assign(url);
}

export function useTrip(begin: () => Promise<string>) {
  const trip = useMutation({ mutationFn: () => begin().then(goToProvider) });
  const { reset } = trip;
  useEffect(() => {
    addEventListener("pageshow", reset); // Back may bring the page up as it was left, with its button busy
    return () => removeEventListener("pageshow", reset);
  }, [reset]);
  return { start: () => trip.mutate(), isBusy: trip.isPending || trip.isSuccess, error: trip.error };
}
