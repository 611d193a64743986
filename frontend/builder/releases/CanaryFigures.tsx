import { useGet } from "../api";
import { SideBySide } from "../dashboard/SideBySide";
import { Loaded } from "../ui/Feedback";
import { t } from "../words";

export function CanaryFigures({ slug }: { slug: string }) {
  return (
    <Loaded query={useGet("/workflows/{slug}/trial", { slug }, { refetchInterval: 10_000 })}>
      {(sides) => (
        <SideBySide
          columns={sides.map(({ id, number, figures }) => ({
            label: t("Release {number}", { number: number ?? "" }),
            figures,
            scope: { workflow: slug, release: id },
          }))}
        />
      )}
    </Loaded>
  );
}
