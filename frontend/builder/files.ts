export function saveFile(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** The address of a builder's route, for a link, so that the browser saves a long answer as it comes. */
export const downloadUrl = (path: string, query: object): string =>
  `/builder${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;
