import { Languages, Monitor, Moon, Plus, Settings, Sun } from "lucide-react";
import { language, switchLanguage } from "../../shared/language";
import { t } from "../../shared/phrases";
import type { Rights } from "../api";
import { placesFor } from "../places";
import { SECTIONS } from "../settings/SettingsPage";
import { showTheme } from "../theme";
import { command, type Hit } from "./hits";

/** The commands that every page has, as far as the person's role allows. */
export function commandsFor(rights: Rights): Hit[] {
  const sections = SECTIONS.filter(([path]) => rights.isAdmin || !path);
  const [inSettings, other] = [{ detail: t("Settings") }, language === "en" ? "zh-Hans" : "en"] as const;
  return [
    ...(rights.canBuild ? [command("New workflow", Plus, "/?new")] : []),
    ...(rights.isAdmin ? [command("New tool", Plus, "/tools/edit")] : []),
    ...placesFor(rights).map(({ path, name, icon }) => command(name, icon, path)),
    ...sections.map(([path, name]) => command(name, Settings, `/settings/${path}`, inSettings)),
    command("Use the light theme", Sun, () => showTheme("light")),
    command("Use the dark theme", Moon, () => showTheme("dark")),
    command("Use the system's theme", Monitor, () => showTheme("system")),
    command(other === "en" ? "Switch to English" : "Switch to Chinese", Languages, () => switchLanguage(other), {
      detail: other === "en" ? "English" : "中文",
    }),
  ];
}
