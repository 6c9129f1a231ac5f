import type { ReactNode } from 'react';
import type { Commander } from '../data/commands.ts';
import { mayWrite } from '../data/queries.ts';
import { Failure, Notice } from '../ui/Notice.tsx';

export function CommandState({ commander }: { commander: Commander }): ReactNode {
  if (!commander.isWaitingForWorker) return <Failure error={commander.error} />;
  return (
    <Notice tone="info">Your decision is stored. It takes effect as soon as a worker has seen it.</Notice>
  );
}

interface Props {
  commander: Commander;
  action: string;
  isDangerous?: boolean;
  onSubmit(): void;
  onCancel?(): void;
  children: ReactNode;
}

export function CommandForm({
  commander,
  action,
  isDangerous,
  onSubmit,
  onCancel,
  children,
}: Props): ReactNode {
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
      <CommandState commander={commander} />
      <div className="row end wrap">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Discard
          </button>
        )}
        <button
          type="submit"
          className={isDangerous ? 'destructive' : 'primary'}
          disabled={commander.isPending || !mayWrite()}
        >
          {action}
        </button>
      </div>
    </form>
  );
}
