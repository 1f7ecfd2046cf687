# Pushing a tag such as v0.1.0 publishes the image and the chart to the repository owner's registry.
name: Release
on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag, the package and the chart agree
        run: |
          version="${GITHUB_REF_NAME#v}"
          test "$(jq -r .version package.json)" = "$version"
          grep -Fx "version: $version" charts/glidepath/Chart.yaml
          grep -Fx "appVersion: $version" charts/glidepath/Chart.yaml

  check:
    needs: version
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: azure/setup-helm@v5
      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Name the release
        run: |
          {
            echo "VERSION=${GITHUB_REF_NAME#v}"
            echo "OWNER=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          } >> "$GITHUB_ENV"
      - uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ env.OWNER }}/glidepath:${{ env.VERSION }}
          labels: org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
          provenance: true
          sbom: true
      - name: Point the chart and operator.yaml at the image
        run: |
          sed -i "s|repository: glidepath$|repository: $OWNER/glidepath|" charts/glidepath/values.yaml
          sed -i "s|\"glidepath:$VERSION\"|\"$OWNER/glidepath:$VERSION\"|" operator.yaml
          grep -F "$OWNER/glidepath" charts/glidepath/values.yaml
          grep -F "$OWNER/glidepath:$VERSION" operator.yaml
      - name: Publish the chart and the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          helm package charts/glidepath
          helm push "glidepath-$VERSION.tgz" "oci://$OWNER/charts"
          gh release create "$GITHUB_REF_NAME" prerequisites.yaml operator.yaml "glidepath-$VERSION.tgz" --generate-notes
