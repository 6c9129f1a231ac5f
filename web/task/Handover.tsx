import { SquareTerminal } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { createPortal } from 'react-dom';
import type { Task } from '../../contracts/task.ts';
import { Dialog } from '../ui/Dialog.tsx';

/** The commands with which a person finishes the code in their own clone. */
export function Handover({ task, isSmall }: { task: Task; isSmall: boolean }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const dialog = (
    <Dialog title="Take over in your clone" onClose={() => setIsOpen(false)}>
      <div className="stack">
        <p>In your clone of {task.repo}, this puts the newest code on a branch. Nothing is pushed.</p>
        <p>
          <code className="whole">hula checkout {task.id}</code>
        </p>
        {task.status !== 'done' && (
          <>
            <p>This makes your work, committed or not, the next revision.</p>
            <p>
              <code className="whole">hula handback</code>
            </p>
          </>
        )}
        <small>
          On another machine than HULA's, set <code className="whole">HULA_URL={location.origin}</code> and
          your <code>HULA_TOKEN</code>.
        </small>
      </div>
    </Dialog>
  );

  return (
    <>
      <button
        type="button"
        className={isSmall ? 'small quiet' : undefined}
        title="Take over in your clone"
        onClick={() => setIsOpen(true)}
      >
        <SquareTerminal /> hula checkout
      </button>
      {/* The button may be inside a heading. */}
      {isOpen && createPortal(dialog, document.body)}
    </>
  );
}
