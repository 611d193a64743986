import { Search } from "lucide-react";
import { t } from "../../shared/phrases";
import { Button } from "../ui/Buttons";
import { useSearch } from "./hits";

const KEYS = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘K" : "Ctrl K";

/** In a toolbar it is only an icon. */
export function SearchButton({ isCompact = false }) {
  return (
    <Button
      icon={Search}
      className={isCompact ? "quiet square" : "search-button"}
      aria-label={isCompact ? t("Search all") : undefined}
      aria-keyshortcuts="Control+K Meta+K"
      title={`${t("Search everything")} (${KEYS})`}
      onClick={() => useSearch.setState({ isOpen: true })}
    >
      {!isCompact && (
        <>
          {t("Search all")} <kbd aria-hidden>{KEYS}</kbd>
        </>
      )}
    </Button>
  );
}
