const MAX_SERVICE_NAME = 63;

/** A Service's name is stricter than others. The end is kept, as it tells the revision, step and template. */
export const fitForService = (name: string): string =>
  name
    .replaceAll('.', '-')
    .slice(-MAX_SERVICE_NAME)
    .replace(/^[^a-z]+/, '') || name;
