import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ServiceStatus } from '../../contracts/api.ts';
import type { Sample } from '../../contracts/review.ts';
import { post } from '../data/client.ts';
import { Failure, Notice } from '../ui/Notice.tsx';

interface Props {
  status: ServiceStatus;
  isFirstRun: boolean;
  onSample(sample: Sample): void;
}

/** Warns about a missing model or worker, and offers the sample issue. */
export function Readiness({ status: { model, workers }, isFirstRun, onSample }: Props): ReactNode {
  const sample = useMutation({
    mutationFn: () => post<Sample>('/sample'),
    onSuccess: (made) => void onSample(made),
  });
  const offer = (
    <button
      type="button"
      className={model && !isFirstRun ? 'link' : undefined}
      disabled={sample.isPending}
      onClick={() => sample.mutate()}
    >
      Use the sample issue
    </button>
  );

  return (
    <>
      {!model && (
        <Notice tone="warning" action={offer}>
          <strong>No model is configured.</strong> A task will find its files, and then wait for one. Set{' '}
          <code>OPENAI_API_KEY</code> or <code>ANTHROPIC_API_KEY</code> in <code>.env</code>, or try a
          scripted model with <code>npm start -- --demo</code>.
        </Notice>
      )}
      {model && isFirstRun && (
        <Notice tone="info" action={offer}>
          The model <strong>{model}</strong> is configured. To see how a task goes, start with a small sample.
        </Notice>
      )}
      {model && !isFirstRun && <p>{offer}</p>}
      {!workers && (
        <Notice tone="warning">
          {workers === null ? 'Temporal is not responding' : 'No worker is running'}, so a new task will wait.
        </Notice>
      )}
      <Failure error={sample.error} />
    </>
  );
}
