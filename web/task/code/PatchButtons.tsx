import { Download, Upload } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { API_PATH } from '../../../contracts/api.ts';
import { describeSize } from '../../../contracts/attachments.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { taskPath, withQuery } from '../../data/client.ts';
import { useCommandSender } from '../../data/commands.ts';
import { Failure } from '../../ui/Notice.tsx';
import { CommandState } from '../CommandForm.tsx';
import { Handover } from '../Handover.tsx';
import type { StageState } from '../stage-state.ts';

/** A patch may not be valid UTF-8, so it is sent as base64. */
function toBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split('base64,')[1] ?? '');
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

export function PatchButtons({
  state: { task, head, canEdit },
  attempt,
}: {
  state: StageState;
  attempt?: number;
}): ReactNode {
  const sender = useCommandSender(task.id);
  const picker = useRef<HTMLInputElement>(null);
  const [uploadError, setUploadError] = useState<Error | null>(null);

  async function upload(file: File): Promise<void> {
    setUploadError(null);
    if (file.size > LIMITS.patchBytes)
      throw new Error(`${file.name} is larger than the limit of ${describeSize(LIMITS.patchBytes)}.`);
    sender.send('edit', { revision: task.revision, patch: { base64: await toBase64(file) } });
  }

  return (
    <>
      {head && (
        <a
          className="button small quiet"
          href={API_PATH + withQuery(taskPath(task.id, '/diff'), { revision: head.number, attempt })}
          download={`${task.id}-${head.number}${attempt ? `-attempt-${attempt}` : ''}.patch`}
        >
          <Download /> Download patch
        </a>
      )}
      {canEdit && (
        <button
          type="button"
          className={head ? 'small quiet' : undefined}
          title="The whole change against the base, as git diff writes it"
          disabled={sender.isPending}
          onClick={() => picker.current?.click()}
        >
          <Upload /> Upload patch
        </button>
      )}
      {task.base && <Handover task={task} isSmall={!!head} />}
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ target }) => {
          const [file] = target.files ?? [];
          if (file) upload(file).catch(setUploadError);
          // Otherwise the same file could not be chosen again after it has been fixed.
          target.value = '';
        }}
      />
      {uploadError ? <Failure error={uploadError} /> : <CommandState sender={sender} />}
    </>
  );
}
