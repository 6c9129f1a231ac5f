import type { ReactNode } from 'react';
import { withVisibleControls } from './text.ts';

export function Path({ path }: { path: string }): ReactNode {
  const shown = withVisibleControls(path);
  const nameStart = shown.lastIndexOf('/') + 1;
  return (
    <span className="path">
      <span className="muted">{shown.slice(0, nameStart)}</span>
      {shown.slice(nameStart)}
    </span>
  );
}
