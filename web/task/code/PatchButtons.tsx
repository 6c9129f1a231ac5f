import { Download, Upload } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { API_PATH } from '../../../contracts/api.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { taskPath, withQuery } from '../../data/client.ts';
import { useCommander } from '../../data/commands.ts';
import { Failure } from '../../ui/Notice.tsx';
import { CommandState } from '../CommandForm.tsx';
import type { Standing } from '../standing.ts';

/** A patch need not be UTF-8, so it travels as bytes. */
function toBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split('base64,')[1] ?? '');
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

export function PatchButtons({
  standing: { task, head, canEdit },
  attempt,
}: {
  standing: Standing;
  attempt?: number;
}): ReactNode {
  const commander = useCommander(task.id);
  const picker = useRef<HTMLInputElement>(null);
  const [fault, setFault] = useState<Error | null>(null);

  async function upload(file: File): Promise<void> {
    setFault(null);
    if (file.size > LIMITS.patchBytes) throw new Error(`${file.name} is larger than the limit of 5 MiB.`);
    commander.send('edit', { revision: task.revision, patch: { base64: await toBase64(file) } });
  }

  return (
    <>
      {head && (
        <a
          className="button small quiet"
          href={API_PATH + withQuery(taskPath(task.id, '/diff'), { revision: head.number, attempt })}
          download={`${task.id}-${head.number}.patch`}
        >
          <Download /> Download patch
        </a>
      )}
      {canEdit && (
        <button
          type="button"
          className={head ? 'small quiet' : undefined}
          title="The whole change against the base, as git diff writes it"
          disabled={commander.isPending}
          onClick={() => picker.current?.click()}
        >
          <Upload /> Upload patch
        </button>
      )}
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ target }) => {
          const [file] = target.files ?? [];
          if (file) upload(file).catch(setFault);
          // Otherwise the same file could not be chosen again after it has been fixed.
          target.value = '';
        }}
      />
      {fault ? <Failure error={fault} /> : <CommandState commander={commander} />}
    </>
  );
}
