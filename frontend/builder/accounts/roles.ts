import { t } from "../../shared/phrases";
import type { Api } from "../api";

export const ROLES: Record<Api["Role"], string> = {
  agent: t("role::Agent"),
  viewer: t("Viewer"),
  builder: t("Builder"),
  admin: t("Admin"),
};
