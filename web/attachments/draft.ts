import { useIsMutating, useMutation } from '@tanstack/react-query';
import { type DOMAttributes, type DragEvent, useState } from 'react';
import { type Attachment, TOO_LARGE, TOO_MANY, withDistinctNames } from '../../contracts/attachments.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { request, withQuery } from '../data/client.ts';
import type { SentDraft } from '../drafts/sent.ts';
import { useDraft, writeDraft } from '../drafts/this-tab.ts';
import { readStored } from '../hooks/stored.ts';

const NONE: Attachment[] = [];

// A browser opens a file that is dropped beside a form in place of the page.
window.addEventListener('dragover', (event) => {
  if (event.defaultPrevented || !event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  event.dataTransfer.dropEffect = 'none';
});

/** Files that are uploaded and not yet sent. Like a draft's text, they outlive a reload. */
export interface AttachmentDraft {
  attachments: Attachment[];
  /** For a request that carries `attachments`. */
  sent: SentDraft;
  isUploading: boolean;
  error: Error | null;
  add(files: File[]): void;
  remove(gone: Attachment[]): void;
  /** For the element in which files can be pasted or dropped. */
  zone: DOMAttributes<HTMLElement> & { 'data-dropping'?: true };
}

async function upload(file: File, key: string): Promise<void> {
  const current = (): Attachment[] => readStored(key) ?? NONE;
  if (file.size > LIMITS.attachmentBytes) throw new Error(`${TOO_LARGE}.`);
  if (current().filter(({ blob }) => blob).length >= LIMITS.attachments) throw new Error(`${TOO_MANY}.`);
  const body = await file
    .arrayBuffer()
    .catch(() => Promise.reject(new Error('it is a folder, or cannot be read.')));

  const path = withQuery('/attachments', { name: file.name || 'attachment' });
  const added: Attachment = await (await request(path, { method: 'POST', body })).json();
  if (!current().some((other) => isSameFile(other, added)))
    writeDraft(key, withDistinctNames([...current(), added]));
}

export function isSameFile(a: Attachment, b: Attachment): boolean {
  return a.blob === b.blob && a.name === b.name;
}

export function useAttachmentDraft(key: string): AttachmentDraft {
  const [attachments, store] = useDraft(key, NONE);
  const [isDropping, setDropping] = useState(false);
  const mutationKey = ['upload', key];
  const { mutate, error } = useMutation({
    mutationKey,
    scope: { id: key },
    async mutationFn(files: File[]) {
      const problems: string[] = [];
      for (const file of files)
        await upload(file, key).catch(({ message }) =>
          problems.push(`${file.name} was not attached: ${message}`),
        );
      if (problems.length > 0) throw new Error(problems.join(' '));
    },
  });

  const onFiles = (handle: (event: DragEvent) => void) => (event: DragEvent) => {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    handle(event);
  };

  return {
    attachments,
    sent: { key, parts: attachments },
    error,
    isUploading: useIsMutating({ mutationKey }) > 0,
    add: mutate,
    remove(gone) {
      const left = (readStored<Attachment[]>(key) ?? NONE).filter(
        (one) => !gone.some((other) => isSameFile(one, other)),
      );
      store(left.length > 0 ? left : undefined);
    },
    zone: {
      'data-dropping': isDropping || undefined,
      onDragOver: onFiles(() => setDropping(true)),
      onDragLeave: () => setDropping(false),
      onDrop: onFiles(({ dataTransfer }) => {
        setDropping(false);
        mutate([...dataTransfer.files]);
      }),
      onPaste(event) {
        const { files, types } = event.clipboardData;
        // Office programs add a picture of the text that was copied.
        if (files.length === 0 || ['text/plain', 'text/html'].every((type) => types.includes(type))) return;
        event.preventDefault();
        mutate([...files]);
      },
    },
  };
}
