import type { ReactNode } from "react";
import { language, switchLanguage } from "../../shared/language";
import { Button } from "../ui/Buttons";

export function Doorway({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="doorway stack">
      <img src="/static/icon.svg" alt="" width="36" height="36" />
      <h1>{title}</h1>
      {children}
      <div>
        <Button className="link" onClick={() => switchLanguage(language === "en" ? "zh-Hans" : "en")}>
          {language === "en" ? "中文" : "English"}
        </Button>
      </div>
    </main>
  );
}
