import winston from 'winston';

export type Log = Pick<winston.Logger, 'debug' | 'info' | 'warn' | 'error'>;
export type LogLevel = keyof Log;
export type LogFormat = 'text' | 'json';

/** Quoting keeps users' text on its line and in its field. */
const quoted = (value: unknown): string =>
  typeof value === 'string' && /^[\w./:@-]+$/.test(value) ? value : JSON.stringify(value);

const asText = (fields: object): string =>
  Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${quoted(value)}`)
    .join(' ');

export function createLog(level: LogLevel, format: LogFormat): Log {
  const render = format === 'json' ? JSON.stringify : asText;
  const logger = winston.createLogger({
    level,
    format: winston.format.printf(({ level, message, ...fields }) =>
      render({ time: new Date().toISOString(), level, msg: message, ...fields }),
    ),
  });
  logger.pipe(new winston.transports.Stream({ stream: process.stderr }));
  return logger;
}
