import "@fontsource-variable/inter/wght.css";
import { QueryClientProvider } from "@tanstack/react-query";
import "@xyflow/react/dist/style.css";
import { createRoot } from "react-dom/client";
import { language } from "../shared/language";
import "../shared/theme.css";
import { queries } from "./api";
import { App } from "./App";
import { ignoreRepeatedPresses } from "./once";
import "./styles/base.css";
import "./styles/canvas.css";
import "./styles/cards.css";
import "./styles/forms.css";
import "./styles/chooser.css";
import "./styles/prompt.css";
import "./styles/pages.css";
import "./styles/dashboard.css";
import "./styles/home.css";
import "./styles/inbox.css";
import "./styles/knowledge.css";
import "./styles/share.css";
import "./styles/sheets.css";
import "./styles/triggers.css";
import { showTheme } from "./theme";

const root = document.getElementById("builder");

document.documentElement.lang = language;
showTheme();
ignoreRepeatedPresses();
if (root)
  createRoot(root).render(
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>,
  );
