import type { ReactNode } from 'react';

export function Counts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="counts">
      {added > 0 && <span className="success">+{added.toLocaleString('en-US')}</span>}
      {removed > 0 && <span className="danger">−{removed.toLocaleString('en-US')}</span>}
    </span>
  );
}
