import type { ReactNode } from 'react';
import type { FileDiff } from '../../../contracts/review.ts';
import { FileImage } from '../FileImage.tsx';
import type { Scope } from './comments.ts';

/** An image before and after the change. */
export function BinaryChange({ file, scope }: { file: FileDiff; scope: Scope }): ReactNode {
  const { path, action } = file;
  const { taskId, revision, from, attempt } = scope;
  const before = from ? { revision: from } : { revision, side: 'old' as const };
  const noImage = <p className="padded muted">A binary file. Download the patch to inspect it.</p>;

  return (
    <div className="images">
      {action !== 'create' && (
        <FileImage taskId={taskId} query={{ path: file.from ?? path, ...before }} caption="Before">
          {action === 'delete' && noImage}
        </FileImage>
      )}
      {action !== 'delete' && (
        <FileImage taskId={taskId} query={{ path, revision, attempt }} caption="After">
          {noImage}
        </FileImage>
      )}
    </div>
  );
}
