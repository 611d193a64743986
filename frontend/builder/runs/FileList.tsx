import { Paperclip } from "lucide-react";
import { isPicture, sizeOf } from "../../chat/transfers";
import type { Api } from "../api";
import { Group } from "../ui/Field";

/** A conversation's files, to download. The browser sends the session's cookie with each. */
export function FileList({ label, files }: { label?: string; files: Api["File"][] }) {
  if (!files.length) return null;
  const list = (
    <div className="row wrap top">
      {files.map(({ id, name, type, size }) => (
        <a key={id} className="stored-file" href={`/builder/files/${id}`} download={name} title={name}>
          {isPicture(type) && <img src={`/builder/files/${id}`} alt="" loading="lazy" />}
          <span className="row">
            <Paperclip />
            <span className="clipped">{name}</span>
            <small>{sizeOf(size)}</small>
          </span>
        </a>
      ))}
    </div>
  );
  return label ? <Group label={label}>{list}</Group> : list;
}
