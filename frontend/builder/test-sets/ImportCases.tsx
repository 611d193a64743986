import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { t } from "../../shared/phrases";
import { type Api, call } from "../api";
import { listOf } from "../json";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Loaded, Note } from "../ui/Feedback";
import { LabelledSelect } from "../ui/Field";
import { FileChoice } from "../ui/FileChoice";
import { Block, Table } from "../ui/Page";
import { inShort, type Spec } from "./spec";

const EXAMPLE = "message,tool,order_id\nWhere is order A1001?,get_order,A1001\nThank you!,,";

// What Excel saves plain CSV in, by the language of Windows.
const ENCODINGS: [string, string][] = [
  ["utf-8", "UTF-8"],
  ["gb18030", t("Simplified Chinese (GBK)")],
  ["cp950", t("Traditional Chinese (Big5)")],
  ["cp932", t("Japanese (Shift JIS)")],
  ["cp949", t("Korean (EUC-KR)")],
  ["cp1252", t("Western European (Windows-1252)")],
  ["cp1250", t("Central European (Windows-1250)")],
  ["iso8859-2", t("Central European (ISO 8859-2)")],
  ["cp1251", t("Cyrillic (Windows-1251)")],
  ["cp1253", t("Greek (Windows-1253)")],
  ["cp1254", t("Turkish (Windows-1254)")],
  ["cp1255", t("Hebrew (Windows-1255)")],
  ["cp1256", t("Arabic (Windows-1256)")],
  ["cp1257", t("Baltic (Windows-1257)")],
  ["cp874", t("Thai (Windows-874)")],
];

export function ImportCases({ setId, onClose }: { setId: number; onClose: () => void }) {
  const [{ file, number }, choose] = useState<{ file?: File; number: number }>({ number: 0 });
  const [encoding, setEncoding] = useState("utf-8");
  const [report, setReport] = useState<Api["ImportedCases"]>();
  const send = (only_look: boolean) =>
    call("post", "/test-sets/{set_id}/file", { set_id: setId, encoding, only_look, body: file });
  const look = useQuery({
    queryKey: ["case file", useId(), number, encoding],
    queryFn: () => send(true),
    enabled: Boolean(file),
    staleTime: "static",
    gcTime: 0,
  });

  if (report)
    return (
      <Dialog title={t("Imported")} onClose={onClose}>
        <p>
          {t("Added: {added}. Already there: {repeated}.", {
            added: report.added,
            repeated: report.read - report.added,
          })}
        </p>
      </Dialog>
    );
  return (
    <FormDialog
      isWide
      title={t("Import test cases")}
      verb={t("Import")}
      canSubmit={Boolean(look.data)}
      submit={() => send(false)}
      then={setReport}
      onClose={onClose}
    >
      <FileChoice
        label={t("File")}
        hint={t("CSV or JSONL. A column named after a parameter holds its accepted values, with | between them.")}
        accept=".csv,.tsv,.txt,.jsonl,.ndjson,.json"
        required
        onChange={(chosen) => choose({ file: chosen, number: number + 1 })}
      />
      {file ? (
        <>
          <LabelledSelect label={t("Encoding")} value={encoding} options={ENCODINGS} onChange={setEncoding} />
          <Loaded query={look}>{(reading) => <Sample reading={reading} />}</Loaded>
        </>
      ) : (
        <Block label="CSV">{EXAMPLE}</Block>
      )}
    </FormDialog>
  );
}

function Sample({ reading: { read, sample, ignored_columns: ignored } }: { reading: Api["ImportedCases"] }) {
  return (
    <>
      <p>{t("Cases read: {count}. If this text looks wrong, choose another encoding.", { count: read })}</p>
      <Table headings={[t("Message"), t("Expected calls")]}>
        {(sample as Spec[]).map(({ messages, calls, answer_contains: phrases }, index) => (
          <tr key={index}>
            <td className="breaking">
              {messages.at(-1)?.content.slice(0, 200)}
              <small>{listOf(phrases).join(" | ")}</small>
            </td>
            <td className="mono breaking">{inShort(calls).slice(0, 200)}</td>
          </tr>
        ))}
      </Table>
      {ignored.length > 0 && (
        <Note tone="warn">{t("These columns were left out: {names}", { names: ignored.join(", ") })}</Note>
      )}
    </>
  );
}
