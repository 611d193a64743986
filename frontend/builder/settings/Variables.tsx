import { Pencil, Plus, Trash2, Variable } from "lucide-react";
import { useState } from "react";
import { t } from "../../shared/phrases";
import { type Api, call, useGet } from "../api";
import { asking } from "../releases/asking";
import { Button, IconButton } from "../ui/Buttons";
import { FormDialog } from "../ui/Dialog";
import { Badge, Empty, Loaded } from "../ui/Feedback";
import { Input } from "../ui/Field";
import { Table } from "../ui/Page";

type Row = Api["VariableRow"];

const MOST_NAMED = 5;

const listed = (names: string[]) =>
  names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? ` (+${names.length - MOST_NAMED})` : "");

export function Variables() {
  const [opened, open] = useState<{ set: Row | null } | { delete: string } | null>(null);
  const onClose = () => open(null);
  return (
    <>
      <div className="row spread">
        <p className="muted">
          {t("What differs between staging and production. A release keeps the values that it was published with.")}
        </p>
        <Button className="primary" icon={Plus} onClick={() => open({ set: null })}>
          {t("New variable")}
        </Button>
      </div>
      <Loaded query={useGet("/variables", {})}>
        {(rows) =>
          rows.length ? (
            <Table headings={[t("Name"), t("Value"), t("Used by"), ""]}>
              {rows.map((row) => (
                <tr key={row.name}>
                  <td className="mono breaking">{row.name}</td>
                  <td>
                    {row.value === null ? (
                      <Badge tone="bad">{t("Not set")}</Badge>
                    ) : (
                      <span className="mono breaking">{row.value}</span>
                    )}
                    {row.behind.length > 0 && (
                      <div>
                        <small>{t("Published with another value: {names}", { names: listed(row.behind) })}</small>
                      </div>
                    )}
                  </td>
                  <td>{listed(row.used_by) || <span className="muted">{t("Not used yet")}</span>}</td>
                  <td className="end">
                    <IconButton icon={Pencil} label={t("Set a new value")} onClick={() => open({ set: row })} />
                    {row.value !== null && (
                      <IconButton icon={Trash2} label={t("Delete")} onClick={() => open({ delete: row.name })} />
                    )}
                  </td>
                </tr>
              ))}
            </Table>
          ) : (
            <Empty icon={Variable} title={t("No variables yet")}>
              {t(
                "Set SHOP_URL here, and begin a tool's URL with {{ env.SHOP_URL }}. One bundle then fits every installation.",
              )}
            </Empty>
          )
        }
      </Loaded>
      {opened && "set" in opened && <SetVariable row={opened.set} onClose={onClose} />}
      {opened && "delete" in opened && (
        <FormDialog
          isDangerous
          title={t("Delete {name}?", { name: opened.delete })}
          verb={t("Delete")}
          submit={() =>
            asking((confirmed) => call("delete", "/variables/{name}", { name: opened.delete, confirmed }), t("Delete"))
          }
          onClose={onClose}
        >
          <p>{t("Published releases keep their own value.")}</p>
        </FormDialog>
      )}
    </>
  );
}

function SetVariable({ row, onClose }: { row: Row | null; onClose: () => void }) {
  const save = (name: string, value: string) =>
    asking(
      (confirmed) =>
        row
          ? call("put", "/variables/{name}", { name: row.name, confirmed, body: { value } })
          : call("post", "/variables", { confirmed, body: { name, value } }),
      t("Save"),
    );
  return (
    <FormDialog
      title={row?.name ?? t("New variable")}
      verb={t("Save")}
      submit={(entered) => save(row?.name ?? entered("name"), entered("value").trim())}
      onClose={onClose}
    >
      {!row && (
        <Input
          label={t("Name")}
          hint={t("Letters, digits and _, as in SHOP_URL.")}
          name="name"
          className="mono"
          required
          pattern="[A-Za-z_][A-Za-z0-9_]*"
        />
      )}
      <Input
        label={t("Value")}
        hint={t("Everyone who builds can read it. Keep tokens and passwords under Secrets.")}
        name="value"
        className="mono"
        defaultValue={row?.value ?? ""}
      />
    </FormDialog>
  );
}
