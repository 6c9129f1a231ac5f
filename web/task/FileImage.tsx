import { type ReactNode, useState } from 'react';
import { API_PATH } from '../../contracts/api.ts';
import type { ImageQuery } from '../../contracts/review.ts';
import { taskPath, withQuery } from '../data/client.ts';

interface Props {
  taskId: string;
  query: Partial<ImageQuery>;
  caption: string;
  /** Shown if the file is no image. Only the API can tell, from its content. */
  children: ReactNode;
}

export function FileImage({ taskId, query, caption, children }: Props): ReactNode {
  const address = API_PATH + withQuery(taskPath(taskId, '/image'), query);
  const [failed, setFailed] = useState<string>();
  if (failed === address) return children;
  return (
    <figure className="file-image">
      <figcaption>
        <small>{caption}</small>
      </figcaption>
      <img src={address} alt={`${query.path}: ${caption}`} onError={() => setFailed(address)} />
    </figure>
  );
}
