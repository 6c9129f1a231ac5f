import type { ComponentProps, ReactNode } from 'react';
import { confirmLoss } from './ask.tsx';
import { Dialog } from './Dialog.tsx';

function confirmDiscard(): Promise<boolean> {
  return confirmLoss('Discard what you typed?', 'It has not been sent, and is not kept.', 'Discard it');
}

/** A dialog that asks before it closes on typed text. */
export function FormDialog({
  isChanged,
  ...rest
}: ComponentProps<typeof Dialog> & { isChanged: boolean }): ReactNode {
  return <Dialog {...rest} mayClose={isChanged ? confirmDiscard : undefined} />;
}
