import { t } from "../../shared/phrases";
import { textOf } from "../json";
import { Select } from "../ui/Field";
import type { WidgetProps } from "./surroundings";

export const WhoseAccount = ({ label, value, onChange }: WidgetProps) => (
  <Select
    label={label}
    value={textOf(value)}
    options={[
      ["", t("No account")],
      ["shared", t("One account for everyone")],
      ["user", t("Each user's own account")],
    ]}
    onChange={(whose) => onChange(whose || undefined)}
  />
);
