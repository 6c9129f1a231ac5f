import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

const ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

interface Props {
  tone: keyof typeof ICONS;
  children: ReactNode;
  action?: ReactNode;
}

export function Notice({ tone, children, action }: Props): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === 'danger' ? 'alert' : undefined}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

export function Failure({ error }: { error: Error | null }): ReactNode {
  return error && <Notice tone="danger">{error.message}</Notice>;
}

export function Offline(): ReactNode {
  return (
    <p className="toast" role="status">
      HULA is not responding. Reconnecting…
    </p>
  );
}
