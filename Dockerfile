# An image for the pods of `--load-from kubernetes://…`, with Kilohertz in it so that no copy has to be sent to each.
# Build it from the checkout that you run: docker build -t YOUR_REGISTRY/kilohertz .
FROM node:24-slim AS build
WORKDIR /opt/kilohertz
COPY . .
RUN npm ci --ignore-scripts \
  && node scripts/tasks.ts build \
  && npm prune --ignore-scripts --omit=dev --omit=optional \
  && rm -rf node_modules/electron

FROM node:24-slim
WORKDIR /opt/kilohertz
COPY --from=build /opt/kilohertz/package.json ./
COPY --from=build /opt/kilohertz/node_modules node_modules
COPY --from=build /opt/kilohertz/dist dist
COPY --from=build /opt/kilohertz/sql sql
COPY --from=build /opt/kilohertz/presets presets
COPY --from=build /opt/kilohertz/hooks hooks
ENV KILOHERTZ_COPY=/opt/kilohertz
USER 65534:65534
CMD ["sh"]
