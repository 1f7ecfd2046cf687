# The bundle is plain JavaScript, so one build serves every platform.
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json LICENSE ./
COPY scripts scripts
COPY src src
RUN npm run build

FROM gcr.io/distroless/nodejs24-debian13:nonroot
# package.json tells Node that the bundle is made of ES modules.
COPY --from=build /src/package.json /app/
COPY --from=build /src/dist /app/dist
COPY LICENSE /app/
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
# Half of these threads may look up names, and a name server that hangs holds one for each namespace that asks it.
ENV UV_THREADPOOL_SIZE=16
EXPOSE 8080 8090
ENTRYPOINT ["/nodejs/bin/node", "/app/dist/glidepath.js"]
CMD ["controller"]
