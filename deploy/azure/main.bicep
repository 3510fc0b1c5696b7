metadata description = 'lakesync on Azure Container Apps, with PostgreSQL on a private network.'

@description('Names the app and its identity, and begins the other names. Lower case.')
@minLength(2)
@maxLength(32)
param name string = 'lakesync'

param location string = resourceGroup().location

@description('A container registry in this resource group.')
param registryName string

@description('The image in that registry, such as lakesync:1.')
param image string

@description('The key that callers send.')
@secure()
@minLength(16)
param apiKey string

@description('Settings to add or replace, such as {"LAKESYNC_RETENTION": "30d"}.')
param settings object = {}

@description('Further settings that are secret, such as LAKESYNC_CALLERS.')
@secure()
param secretSettings object = {}

@description('Jobs and callbacks go on between requests, so the app never scales to zero.')
@minValue(1)
param replicas int = 2

@description('The size of the PostgreSQL server.')
param databaseSku { name: string, tier: string } = { name: 'Standard_B1ms', tier: 'Burstable' }

var port = 8080
var acrPullRole = '7f951dda-4ed3-4680-a7ca-43fe172d538d'
var secrets = map(items(union(secretSettings, { LAKESYNC_API_KEY: apiKey })), secret => {
  variable: secret.key
  name: toLower(replace(secret.key, '_', '-'))
  value: string(secret.value)
})
var url = 'https://${name}.${environment.properties.defaultDomain}'
var defaults = {
  LAKESYNC_PUBLIC_URL: url
  LAKESYNC_DATABASE: database.outputs.url
  LAKESYNC_DATABASE_AUTH: 'entra'
  LAKESYNC_CREDENTIAL: 'managed'
  LAKESYNC_VERIFY: 'onelake'
  AZURE_TENANT_ID: identity.properties.tenantId
  AZURE_CLIENT_ID: identity.properties.clientId
}

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
}

resource registry 'Microsoft.ContainerRegistry/registries@2023-07-01' existing = {
  name: registryName
}

resource mayPull 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(registry.id, identity.id, acrPullRole)
  scope: registry
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', acrPullRole)
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
  }
}

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: '${name}-network'
  location: location
  properties: {
    addressSpace: { addressPrefixes: ['10.80.0.0/23'] }
    subnets: [
      subnet('app', '10.80.0.0/24', 'Microsoft.App/environments')
      subnet('database', '10.80.1.0/24', 'Microsoft.DBforPostgreSQL/flexibleServers')
    ]
  }
}

func subnet(name string, addresses string, service string) object => {
  name: name
  properties: {
    addressPrefix: addresses
    delegations: [{ name: name, properties: { serviceName: service } }]
  }
}

module database 'database.bicep' = {
  name: '${name}-database'
  params: {
    name: '${name}-${uniqueString(resourceGroup().id)}'
    location: location
    sku: databaseSku
    networkId: network.id
    subnetId: '${network.id}/subnets/database'
    identityName: identity.name
    identityObjectId: identity.properties.principalId
  }
}

resource logs 'Microsoft.OperationalInsights/workspaces@2023-09-01' = {
  name: '${name}-logs'
  location: location
  properties: {
    sku: { name: 'PerGB2018' }
    retentionInDays: 30
  }
}

resource environment 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: '${name}-environment'
  location: location
  properties: {
    vnetConfiguration: { infrastructureSubnetId: '${network.id}/subnets/app', internal: false }
    workloadProfiles: [{ name: 'Consumption', workloadProfileType: 'Consumption' }]
    appLogsConfiguration: {
      destination: 'log-analytics'
      logAnalyticsConfiguration: {
        customerId: logs.properties.customerId
        sharedKey: logs.listKeys().primarySharedKey
      }
    }
  }
}

resource app 'Microsoft.App/containerApps@2024-03-01' = {
  name: name
  location: location
  identity: {
    type: 'UserAssigned'
    userAssignedIdentities: { '${identity.id}': {} }
  }
  properties: {
    environmentId: environment.id
    workloadProfileName: 'Consumption'
    configuration: {
      activeRevisionsMode: 'Single'
      ingress: { external: true, targetPort: port, allowInsecure: false }
      registries: [{ server: registry.properties.loginServer, identity: identity.id }]
      secrets: [for secret in secrets: { name: secret.name, value: secret.value }]
    }
    template: {
      scale: { minReplicas: replicas, maxReplicas: replicas }
      containers: [
        {
          name: 'lakesync'
          image: '${registry.properties.loginServer}/${image}'
          resources: { cpu: json('0.25'), memory: '0.5Gi' }
          env: concat(
            map(items(union(defaults, settings)), it => { name: it.key, value: string(it.value) }),
            map(secrets, secret => { name: secret.variable, secretRef: secret.name })
          )
          probes: [
            {
              type: 'Startup'
              httpGet: { path: '/healthz', port: port }
              periodSeconds: 10
              failureThreshold: 10
            }
            {
              type: 'Liveness'
              httpGet: { path: '/healthz', port: port }
              periodSeconds: 10
              timeoutSeconds: 5
              failureThreshold: 3
            }
            {
              type: 'Readiness'
              httpGet: { path: '/readyz', port: port }
              periodSeconds: 5
              timeoutSeconds: 5
              failureThreshold: 3
            }
          ]
        }
      ]
    }
  }
  dependsOn: [mayPull]
}

@description('The base URL for the connection in Fabric.')
output url string = url

@description('The identity that needs the Contributor role in each workspace.')
output identityName string = identity.name
output identityObjectId string = identity.properties.principalId
