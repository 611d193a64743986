import type { ComponentProps } from "react";
import { Input } from "./Field";

const MOST_BYTES = 20 * 2 ** 20; // the server refuses more, and says so

interface Props extends Omit<ComponentProps<typeof Input>, "type" | "onChange"> {
  onChange: (file?: File) => void;
}

/**
 * Chooses a file that is sent later, and gives a copy of it in memory. A browser will not send a file that was saved
 * again since it was chosen, and reports no change when the corrected file is chosen from the same path.
 */
export function FileChoice({ onChange, ...rest }: Props) {
  async function take(input: HTMLInputElement): Promise<void> {
    const file = input.files?.[0];
    const content = file && file.size <= MOST_BYTES && (await file.arrayBuffer().catch(() => undefined));
    if (input.files?.[0] !== file) return; // another was chosen meanwhile
    if (content) {
      const holder = new DataTransfer();
      holder.items.add(new File([content], file.name, { type: file.type }));
      input.files = holder.files;
    }
    onChange(input.files?.[0]);
  }
  return <Input type="file" onChange={({ target }) => void take(target)} {...rest} />;
}
