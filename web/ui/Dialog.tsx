import { X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef } from 'react';

interface Props {
  title: string;
  isWide?: boolean;
  /** Asked before Esc or the close button closes it. */
  mayClose?(): Promise<boolean>;
  /** `choice` is the value of the button that closed it, in a form whose method is `dialog`. */
  onClose(choice: string): void;
  children: ReactNode;
}

/** Open for as long as it is rendered. The browser traps and restores the focus. */
export function Dialog({ title, isWide, mayClose, onClose, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  // Before the content's own effects, which cannot scroll a dialog that is still closed.
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input, textarea')?.focus();
  }, []);

  async function close(): Promise<void> {
    if (!mayClose || (await mayClose())) dialog.current?.close();
  }
  // The browser lets a page refuse only one `cancel` in a row, so the key is taken before it becomes one.
  function onKeyDown(event: KeyboardEvent): void {
    if (!mayClose || event.key !== 'Escape' || event.nativeEvent.isComposing) return;
    event.preventDefault();
    close();
  }

  return (
    <dialog
      ref={dialog}
      className={isWide ? 'wide' : undefined}
      aria-labelledby={titleId}
      onKeyDown={onKeyDown}
      onClose={({ currentTarget }) => onClose(currentTarget.returnValue)}
    >
      <header className="row">
        <h2 id={titleId} className="grow">
          {title}
        </h2>
        <button type="button" className="icon" aria-label="Close" onClick={close}>
          <X />
        </button>
      </header>
      {children}
    </dialog>
  );
}
