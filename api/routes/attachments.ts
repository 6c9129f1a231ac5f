import express, { type RequestHandler, Router } from 'express';
import { z } from 'zod';
import {
  BINARY_TYPE,
  downloadQuerySchema,
  TEXT_TYPE,
  uploadQuerySchema,
} from '../../contracts/attachments.ts';
import { blobHash } from '../../contracts/fields.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { storeAttachment, typeOf } from '../../lib/attachments/store.ts';
import { attachedText } from '../../lib/attachments/text.ts';
import { listAttachments } from '../../lib/tasks/attachments.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';
import { requireTask } from './lookups.ts';

/** In case a browser is ever led to take a file for a page. */
export const SANDBOX_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox";

/** The body of an upload is the file, whatever its type says. */
export const readUpload: RequestHandler = express.raw({ limit: LIMITS.attachmentBytes, type: () => true });

export function attachmentRoutes(services: Services): Router {
  const { store } = services;
  const router = Router();

  router.post('/attachments', async (request, response) => {
    const { name } = parse(uploadQuerySchema, request.query);
    if (/^multipart\/form-data/i.test(request.get('content-type') ?? ''))
      throw new HttpProblem(
        400,
        'invalid',
        'The body must be the file itself, not a form. With curl, use --data-binary @FILE.',
      );
    const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
    response.status(201).json(await storeAttachment(store.uploads, name, bytes));
  });

  router.get('/attachments/:hash', async (request, response) => {
    const { hash } = parse(z.object({ hash: blobHash }), request.params);
    const { download } = parse(downloadQuerySchema, request.query);
    const bytes = await store.blobs.find(hash);
    if (!bytes) throw new HttpProblem(404, 'attachment-not-found', `There is no attachment ${hash}.`);

    // The type comes from the content, never from a name, so SVG and HTML are plain text.
    const type = download ? BINARY_TYPE : typeOf(bytes);
    if (type === BINARY_TYPE) response.attachment(download);
    response.set({ 'Content-Security-Policy': SANDBOX_POLICY, 'Cache-Control': 'private, max-age=3600' });
    response.type(type).send(type === TEXT_TYPE ? attachedText(bytes) : bytes);
  });

  router.get('/tasks/:id/attachments', async (request, response) => {
    const task = await requireTask(services, request.params.id);
    response.json({ attachments: await listAttachments(store, task, task.progress.live) });
  });

  return router;
}
