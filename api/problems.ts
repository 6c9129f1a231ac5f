import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler } from 'express';
import type { z } from 'zod';
import type { Problem } from '../contracts/api.ts';
import { type Validated, validate } from '../contracts/validation.ts';
import { describeBlock } from '../contracts/wording.ts';
import { BlockingError, InputError, TransientError } from '../lib/system/errors.ts';
import type { Logger } from '../lib/system/log.ts';
import { asStorageError } from '../lib/system/storage-errors.ts';

export class HttpProblem extends Error {
  readonly problem: Problem;

  constructor(status: number, code: string, detail: string, errors?: Problem['errors']) {
    super(detail);
    this.problem = { title: STATUS_CODES[status] ?? 'Error', status, code, detail, errors };
  }
}

export function temporalUnavailable(advice: string): HttpProblem {
  return new HttpProblem(503, 'temporal-unavailable', `Temporal does not answer. ${advice}`);
}

export function undelivered(commandId: string): HttpProblem {
  return temporalUnavailable(
    `The command may not have arrived. Send it again with "id": "${commandId}", which makes the repeat harmless.`,
  );
}

export function idReused(commandId: string): HttpProblem {
  return new HttpProblem(409, 'id-reused', `id: ${commandId} was used for a different command.`);
}

export function accepted<T>(result: Validated<T>): T {
  if (result.ok) return result.value;
  const errors = result.errors.map(({ field, message }) => ({ field, message }));
  throw new HttpProblem(400, 'invalid', result.message, errors);
}

export function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  return accepted(validate(schema, input));
}

function problemFor({ blocked }: BlockingError, status: number): HttpProblem {
  return new HttpProblem(status, blocked.code, describeBlock(blocked));
}

export function toProblem(error: unknown): HttpProblem | undefined {
  if (error instanceof HttpProblem) return error;
  if (error instanceof InputError) return new HttpProblem(400, error.code, error.message);
  const storageError = asStorageError(error);
  if (storageError) return problemFor(storageError, 503);
  if (error instanceof BlockingError) return problemFor(error, error instanceof TransientError ? 502 : 422);

  // Express and its body parser give client errors a 4xx status.
  const { status, type, message, limit } = Object(error);
  if (type === 'entity.too.large') {
    return new HttpProblem(413, 'too-large', `The body is larger than the limit of ${limit} bytes.`);
  }
  if (type === 'entity.parse.failed')
    return new HttpProblem(400, 'invalid', `The body is not JSON: ${message}`);
  return status >= 400 && status < 500 ? new HttpProblem(status, 'invalid', message) : undefined;
}

export function answerWithProblem(logger: Logger): ErrorRequestHandler {
  return (error, request, response, _next) => {
    const known = toProblem(error);
    if (!known) logger.error({ err: error, path: request.path }, 'A request failed');
    if (response.headersSent) {
      response.end();
      return;
    }
    const { problem } =
      known ?? new HttpProblem(500, 'internal', "Something went wrong. The API's log has the details.");
    response.status(problem.status).type('application/problem+json').json(problem);
  };
}
