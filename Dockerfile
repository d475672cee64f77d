FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# For `anlyond --version`, since .git is not copied.
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -X anlyond/internal/release.name=$VERSION" -o /anlyond ./cmd/anlyond

# The image has no Postgres: give it ANLYON_DATABASE_URL and ANLYON_ROOT_KEY.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /anlyond /anlyond
USER 65532:65532
ENV ANLYON_LISTEN=0.0.0.0:4000
EXPOSE 4000
ENTRYPOINT ["/anlyond"]
CMD ["serve"]
