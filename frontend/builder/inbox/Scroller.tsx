import { Component, createRef, type ReactNode } from "react";
import { t } from "../../shared/phrases";

const NEAR_THE_END = 60;

interface Props {
  /** Changes when earlier entries are added at the top, which must not move what is being read. */
  depth?: number;
  /** When it changes, the view goes back to the end. */
  item?: string;
  children: ReactNode;
}

const endOf = (box: Element) => box.scrollHeight - box.clientHeight;

/** Stays at its end unless the reader has scrolled up. It is a class, as only a class can measure before an update. */
export class Scroller extends Component<Props> {
  private box = createRef<HTMLDivElement>();
  private lastEnd = 0;
  // For pictures that load, and for the reply box or a phone's keyboard taking room.
  private sizes = new ResizeObserver(() => this.keep(this.lastEnd - (this.box.current?.scrollTop ?? 0)));

  override componentDidMount() {
    this.keep(0);
    for (const each of [this.box.current, this.box.current?.firstElementChild]) if (each) this.sizes.observe(each);
  }

  override componentWillUnmount() {
    this.sizes.disconnect();
  }

  override getSnapshotBeforeUpdate() {
    return this.box.current ? endOf(this.box.current) - this.box.current.scrollTop : 0;
  }

  override componentDidUpdate({ depth, item }: Props, _state: unknown, fromTheEnd: number) {
    this.keep(item === this.props.item ? fromTheEnd : 0, depth !== this.props.depth);
  }

  private keep(fromTheEnd: number, hasGrownAtTheTop = false) {
    const box = this.box.current;
    if (!box) return;
    this.lastEnd = endOf(box);
    if (fromTheEnd < NEAR_THE_END) box.scrollTop = this.lastEnd;
    else if (hasGrownAtTheTop) box.scrollTop = this.lastEnd - fromTheEnd;
  }

  override render() {
    return (
      <div ref={this.box} className="inbox-scroller" role="group" aria-label={t("Messages")} tabIndex={0}>
        <div>{this.props.children}</div>
      </div>
    );
  }
}
