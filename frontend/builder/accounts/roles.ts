import type { Api } from "../api";
import { t } from "../words";

export const ROLES: Record<Api["Role"], string> = { viewer: t("Viewer"), builder: t("Builder"), admin: t("Admin") };
