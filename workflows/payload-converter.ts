import { defaultPayloadConverter, type Payload, type PayloadConverter } from '@temporalio/common';

/** A payload that cannot be decoded would stop its workflow for good. As this text, it is merely refused. */
const UNREADABLE = 'unreadable payload';

export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload<T>(payload: Payload): T {
    try {
      const value = defaultPayloadConverter.fromPayload<T>(payload);
      if (!ArrayBuffer.isView(value)) return value;
    } catch {
      // Falls through to the placeholder.
    }
    return UNREADABLE as T;
  },
};
