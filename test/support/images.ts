/** 64 by 64 pixels. */
export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAUUlEQVR42u3PMREAIAwAsZeOFOaqRAJTt9zFQGpadbqrEhAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBD4eWJUUNPRxoROAAAAAElFTkSuQmCC',
  'base64',
);

/** Another image to HULA for each mark, and the same to a viewer. */
export const picture = (mark) => Buffer.concat([PNG, Buffer.from(mark)]);
