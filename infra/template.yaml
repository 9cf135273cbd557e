AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Postil, a document library for AI agents at one MCP URL

Parameters:
  MaxWorkers:
    Type: Number
    Default: 10
    MinValue: 2
    MaxValue: 1000
    Description: The most functions that work on any one queue at a time. `make deploy` fits it to the account's quota
  SharedWorkers:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: Whether the extract function does every step, from four queues instead of nine. For a quota under 22
  MemorySize:
    Type: Number
    Default: 3008
    MinValue: 512
    MaxValue: 10240
    Description: The megabytes of each function that runs the image
  RequestsPerSecond:
    Type: Number
    Default: 50
    MinValue: 1
    Description: The API's steady rate; past it, callers get 429
  RequestBurst:
    Type: Number
    Default: 100
    MinValue: 1
    Description: The requests that the API takes at once
  BackupDays:
    Type: Number
    Default: 14
    MinValue: 1
    MaxValue: 35
    Description: How long deleted objects and earlier states of the table can be restored
  AlarmEmail:
    Type: String
    Default: ""
    Description: Who is told of alarms
  PublicUrl:
    Type: String
    Default: ""
    AllowedPattern: "|https://[^/]+"
    Description: The API's own domain, if it has one, such as https://postil.example.com
  OAuthIssuer:
    Type: String
    Default: ""
    AllowedPattern: "|https://.+"
    Description: The issuer whose bearer tokens are accepted beside keys
  OAuthAudience:
    Type: String
    Default: ""
    Description: The audience of those tokens, or several with spaces between
  OAuthScopes:
    Type: String
    Default: ""
    Description: The scopes for clients to ask that issuer for, with spaces between
  OAuthWorkspaceClaim:
    Type: String
    Default: workspace
    Description: The claim that names a token's workspace
  OAuthRoleClaim:
    Type: String
    Default: role
    Description: The claim that holds a token's role
  OAuthDefaultWorkspace:
    Type: String
    Default: ""
    AllowedPattern: "|[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
    Description: The workspace of a token that names none
  OAuthDefaultRole:
    Type: String
    Default: ""
    AllowedValues: ["", read, write, admin]
    Description: The role of a token that holds none
  OcrLanguages:
    Type: String
    Default: eng
    Description: The languages of scans, by Tesseract's names, such as eng+rus. Built into the image
  Extras:
    Type: String
    Default: ""
    AllowedValues: ["", heic, vision, models, "heic,vision", "heic,models", "models,vision", "heic,models,vision"]
    Description: Built into the image. Postil's extras
  TorchIndex:
    Type: String
    Default: ""
    Description: With extras, the package index that has torch's CPU builds
  Model:
    Type: String
    Default: Xenova/all-MiniLM-L6-v2
    Description: The embedding model of new workspaces. Any but this and multilingual needs the models extra
  KeepVersions:
    Type: Number
    Default: "0"
    MinValue: 0
    MaxValue: 1000
    Description: How many replaced versions of each document are kept, to compare with
  EndpointUrl:
    Type: String
    Default: ""
    Description: Only for `sam local`. The address of an emulator that stands in for AWS

Rules:
  TokensNeedAnAudience:
    RuleCondition: !Not [!Equals [!Ref OAuthIssuer, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref OAuthAudience, ""]]
        AssertDescription: Give OAuthAudience with OAuthIssuer.

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasPublicUrl: !Not [!Equals [!Ref PublicUrl, ""]]
  HasEndpointUrl: !Not [!Equals [!Ref EndpointUrl, ""]]
  HasUsualMemory: !Equals [!Ref MemorySize, "3008"]
  HasLeastMemory: !Equals [!Ref MemorySize, "512"]
  SharesWorkers: !Equals [!Ref SharedWorkers, "true"]

# The bucket's name is composed wherever it is needed: it refers to the API and the inbox's queue, so a reference
# back to it would close a cycle. The queues' names differ only in their ends, and the code relies on that.
Globals:
  Function:
    Architectures: [x86_64]
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        STACK_NAME: !Ref AWS::StackName
        STACK_BUCKET: !Sub ${AWS::StackName}-${AWS::AccountId}-${AWS::Region}
        STACK_TABLE: !Ref Table
        STACK_DEAD_LETTERS: !Ref DeadQueue
        STACK_SHARED_WORKERS: !Ref SharedWorkers
        POSTIL_MODEL: !Ref Model
        POSTIL_KEEP_VERSIONS: !Ref KeepVersions
        # `sam local` passes on only the variables that are declared here.
        AWS_ENDPOINT_URL: !If [HasEndpointUrl, !Ref EndpointUrl, !Ref AWS::NoValue]

Resources:
  # Storage

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    DependsOn: InboxQueuePolicy
    Properties:
      BucketName: !Sub ${AWS::StackName}-${AWS::AccountId}-${AWS::Region}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration:
        Rules:
          - Id: forget
            Status: Enabled
            NoncurrentVersionExpiration: {NoncurrentDays: !Ref BackupDays}
            ExpiredObjectDeleteMarker: true
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}
      CorsConfiguration:
        CorsRules:
          - AllowedMethods: [PUT]
            AllowedHeaders: ["*"]
            AllowedOrigins:
              - !If [HasPublicUrl, !Ref PublicUrl, !Sub "https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
      NotificationConfiguration:
        QueueConfigurations:
          - Event: s3:ObjectCreated:*
            Queue: !GetAtt InboxQueue.Arn
            Filter: {S3Key: {Rules: [{Name: prefix, Value: inbox/}]}}
          - Event: s3:ObjectRemoved:*
            Queue: !GetAtt InboxQueue.Arn
            Filter: {S3Key: {Rules: [{Name: prefix, Value: inbox/}]}}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Ref AWS::StackName
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}, {AttributeName: sk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      SSESpecification: {SSEEnabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true, RecoveryPeriodInDays: !Ref BackupDays}

  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/postil/${AWS::StackName}
      RetentionInDays: 30

  # Queues. Each hides a message for six times its function's timeout, as AWS advises; a running function shortens
  # that to a lease. Bulk loads have lanes of their own, so that a single add never waits behind one.

  ExtractQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-extract
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 864000
      VisibilityTimeout: 5400
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadQueue.Arn, maxReceiveCount: 5}

  ExtractBulkQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-extract-bulk
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 864000
      VisibilityTimeout: 5400
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadQueue.Arn, maxReceiveCount: 5}

  OcrQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-ocr
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 864000
      VisibilityTimeout: 5400
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadQueue.Arn, maxReceiveCount: 5}

  OcrBulkQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-ocr-bulk
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 864000
      VisibilityTimeout: 5400
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadQueue.Arn, maxReceiveCount: 5}

  EmbedQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-embed
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 864000
      VisibilityTimeout: 5400
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadQueue.Arn, maxReceiveCount: 5}

  EmbedBulkQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-embed-bulk
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 864000
      VisibilityTimeout: 5400
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadQueue.Arn, maxReceiveCount: 5}

  IndexQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-index
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 864000
      VisibilityTimeout: 5400
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadQueue.Arn, maxReceiveCount: 5}

  DeadQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-dead
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 5400

  InboxQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-inbox
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 864000
      VisibilityTimeout: 720
      RedrivePolicy: {deadLetterTargetArn: !GetAtt InboxDeadQueue.Arn, maxReceiveCount: 5}

  InboxDeadQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-inbox-dead
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 720

  InboxQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref InboxQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: s3.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt InboxQueue.Arn
            Condition:
              ArnEquals: {aws:SourceArn: !Sub "arn:${AWS::Partition}:s3:::${AWS::StackName}-${AWS::AccountId}-${AWS::Region}"}
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}

  # Roles. They are written out, since those that SAM makes for an SQS event may read every queue in the account.

  CommonPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt Logs.Arn
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub arn:${AWS::Partition}:s3:::${AWS::StackName}-${AWS::AccountId}-${AWS::Region}/store/*
          # With a condition on the prefix, a missing object would answer 403 instead of 404.
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub arn:${AWS::Partition}:s3:::${AWS::StackName}-${AWS::AccountId}-${AWS::Region}

  DeletingPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: !Sub arn:${AWS::Partition}:s3:::${AWS::StackName}-${AWS::AccountId}-${AWS::Region}/store/*

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      ManagedPolicyArns: [!Ref CommonPolicy, !Ref DeletingPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource:
                  - !GetAtt ExtractQueue.Arn
                  - !GetAtt ExtractBulkQueue.Arn
                  - !GetAtt OcrQueue.Arn
                  - !GetAtt OcrBulkQueue.Arn
                  - !GetAtt EmbedQueue.Arn
                  - !GetAtt EmbedBulkQueue.Arn
                  - !GetAtt IndexQueue.Arn

  IntakeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      ManagedPolicyArns: [!Ref CommonPolicy, !Ref DeletingPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource:
                  - !GetAtt ExtractQueue.Arn
                  - !GetAtt ExtractBulkQueue.Arn
                  - !GetAtt OcrQueue.Arn
                  - !GetAtt OcrBulkQueue.Arn
                  - !GetAtt EmbedQueue.Arn
                  - !GetAtt EmbedBulkQueue.Arn
                  - !GetAtt IndexQueue.Arn
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: [!GetAtt InboxQueue.Arn]
              - Effect: Allow
                Action: sqs:GetQueueAttributes
                Resource:
                  - !GetAtt ExtractQueue.Arn
                  - !GetAtt ExtractBulkQueue.Arn
                  - !GetAtt OcrQueue.Arn
                  - !GetAtt OcrBulkQueue.Arn
                  - !GetAtt EmbedQueue.Arn
                  - !GetAtt EmbedBulkQueue.Arn
                  - !GetAtt IndexQueue.Arn
                  - !GetAtt DeadQueue.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub arn:${AWS::Partition}:s3:::${AWS::StackName}-${AWS::AccountId}-${AWS::Region}/inbox/*
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub arn:${AWS::Partition}:s3:::${AWS::StackName}-${AWS::AccountId}-${AWS::Region}/postil-stack

  ExtractRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      ManagedPolicyArns: [!Ref CommonPolicy, !Ref DeletingPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource:
                  - !GetAtt ExtractQueue.Arn
                  - !GetAtt ExtractBulkQueue.Arn
                  - !GetAtt OcrQueue.Arn
                  - !GetAtt OcrBulkQueue.Arn
                  - !GetAtt EmbedQueue.Arn
                  - !GetAtt EmbedBulkQueue.Arn
                  - !GetAtt IndexQueue.Arn
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: [!GetAtt ExtractQueue.Arn, !GetAtt ExtractBulkQueue.Arn, !GetAtt DeadQueue.Arn]
              - Effect: Allow
                Action: [s3:GetObject, s3:GetObjectVersion]
                Resource: !Sub arn:${AWS::Partition}:s3:::${AWS::StackName}-${AWS::AccountId}-${AWS::Region}/inbox/*

  OcrRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      ManagedPolicyArns: [!Ref CommonPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt ExtractQueue.Arn, !GetAtt ExtractBulkQueue.Arn]
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: [!GetAtt OcrQueue.Arn, !GetAtt OcrBulkQueue.Arn]

  EmbedRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      ManagedPolicyArns: [!Ref CommonPolicy, !Ref DeletingPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt IndexQueue.Arn]
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: [!GetAtt EmbedQueue.Arn, !GetAtt EmbedBulkQueue.Arn]

  IndexRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      ManagedPolicyArns: [!Ref CommonPolicy, !Ref DeletingPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt IndexQueue.Arn]
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: [!GetAtt IndexQueue.Arn]

  # Functions. An image function that is idle for weeks rejects its next call, so each gets an empty one daily.
  # 1,769 MB is one whole core, which is all that a reader or the model uses. New accounts may have at most 3,008.

  HttpApi:
    Type: AWS::Serverless::HttpApi
    Properties:
      StageName: $default
      DefaultRouteSettings: {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: !Ref RequestBurst}
      AccessLogSettings:
        DestinationArn: !GetAtt Logs.Arn
        Format: >-
          {"request_id":"$context.requestId","method":"$context.httpMethod","path":"$context.path",
          "status":"$context.status","milliseconds":"$context.responseLatency","ip":"$context.identity.sourceIp"}

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata:
      Dockerfile: infra/Dockerfile
      DockerContext: ..
      DockerBuildArgs: {OCR_LANGUAGES: !Ref OcrLanguages, EXTRAS: !Ref Extras, TORCH_INDEX: !Ref TorchIndex, MODEL: !Ref Model}
    Properties:
      PackageType: Image
      ImageConfig: {Command: [functions.api.handler.handler]}
      Role: !GetAtt ApiRole.Arn
      MemorySize: !Ref MemorySize
      EphemeralStorage: {Size: 2048}
      Timeout: 29
      Environment:
        Variables:
          POSTIL_PUBLIC_URL: !Ref PublicUrl
          POSTIL_OAUTH_ISSUER: !Ref OAuthIssuer
          POSTIL_OAUTH_AUDIENCE: !Ref OAuthAudience
          POSTIL_OAUTH_WORKSPACE_CLAIM: !Ref OAuthWorkspaceClaim
          POSTIL_OAUTH_ROLE_CLAIM: !Ref OAuthRoleClaim
          POSTIL_OAUTH_SCOPES: !Ref OAuthScopes
          POSTIL_OAUTH_DEFAULT_WORKSPACE: !Ref OAuthDefaultWorkspace
          POSTIL_OAUTH_DEFAULT_ROLE: !Ref OAuthDefaultRole
      Events:
        Everything:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, PayloadFormatVersion: "2.0"}
        KeepActive:
          Type: Schedule
          Properties:
            Schedule: rate(1 day)
            Input: >-
              {"version": "2.0", "headers": {},
              "requestContext": {"http": {"method": "GET", "path": "/health", "sourceIp": "127.0.0.1"}}}

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64}
    Properties:
      ContentUri: ../layers/core
      CompatibleRuntimes: [python3.12]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  IntakeFunction:
    Type: AWS::Serverless::Function
    # Its sweep runs at once and writes to the bucket, which a rollback could then not delete. So it is made last.
    DependsOn: [BucketPolicy, ExtractFunction, OcrFunction, EmbedFunction, IndexFunction]
    Metadata: {BuildMethod: makefile}
    Properties:
      Runtime: python3.12
      CodeUri: ../functions/intake
      Handler: handler.handler
      Layers: [!Ref CoreLayer]
      Role: !GetAtt IntakeRole.Arn
      MemorySize: 512
      Timeout: 120
      Events:
        Inbox:
          Type: SQS
          Properties:
            Queue: !GetAtt InboxQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        Sweep:
          Type: Schedule
          Properties: {Schedule: rate(5 minutes)}

  ExtractFunction:
    Type: AWS::Serverless::Function
    Metadata:
      Dockerfile: infra/Dockerfile
      DockerContext: ..
      DockerBuildArgs: {OCR_LANGUAGES: !Ref OcrLanguages, EXTRAS: !Ref Extras, TORCH_INDEX: !Ref TorchIndex, MODEL: !Ref Model}
    Properties:
      PackageType: Image
      ImageConfig: {Command: [functions.extract.handler.handler]}
      Role: !GetAtt ExtractRole.Arn
      # Doing every step takes 573 MB, so the least size would kill it in the middle of a document.
      MemorySize: !If [SharesWorkers, !If [HasLeastMemory, 1024, !Ref MemorySize], !Ref MemorySize]
      EphemeralStorage: {Size: 4096}
      Timeout: 900
      # When it does every step, it is also the index writer.
      RecursiveLoop: !If [SharesWorkers, Allow, Terminate]
      Events:
        Extract:
          Type: SQS
          Properties:
            Queue: !GetAtt ExtractQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        ExtractBulk:
          Type: SQS
          Properties:
            Queue: !GetAtt ExtractBulkQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        Dead:
          Type: SQS
          Properties:
            Queue: !GetAtt DeadQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        KeepActive:
          Type: Schedule
          Properties: {Schedule: rate(1 day), Input: '{"Records": []}'}

  OcrFunction:
    Type: AWS::Serverless::Function
    Metadata:
      Dockerfile: infra/Dockerfile
      DockerContext: ..
      DockerBuildArgs: {OCR_LANGUAGES: !Ref OcrLanguages, EXTRAS: !Ref Extras, TORCH_INDEX: !Ref TorchIndex, MODEL: !Ref Model}
    Properties:
      PackageType: Image
      ImageConfig: {Command: [functions.ocr.handler.handler]}
      Role: !GetAtt OcrRole.Arn
      MemorySize: !Ref MemorySize
      EphemeralStorage: {Size: 2048}
      Timeout: 900
      Events:
        Ocr:
          Type: SQS
          Properties:
            Queue: !GetAtt OcrQueue.Arn
            Enabled: !If [SharesWorkers, false, true]
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        OcrBulk:
          Type: SQS
          Properties:
            Queue: !GetAtt OcrBulkQueue.Arn
            Enabled: !If [SharesWorkers, false, true]
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        KeepActive:
          Type: Schedule
          Properties: {Schedule: rate(1 day), Input: '{"Records": []}'}

  EmbedFunction:
    Type: AWS::Serverless::Function
    Metadata:
      Dockerfile: infra/Dockerfile
      DockerContext: ..
      DockerBuildArgs: {OCR_LANGUAGES: !Ref OcrLanguages, EXTRAS: !Ref Extras, TORCH_INDEX: !Ref TorchIndex, MODEL: !Ref Model}
    Properties:
      PackageType: Image
      ImageConfig: {Command: [functions.embed.handler.handler]}
      Role: !GetAtt EmbedRole.Arn
      MemorySize: !If [HasUsualMemory, 1769, !Ref MemorySize]
      EphemeralStorage: {Size: 512}
      Timeout: 900
      Events:
        Embed:
          Type: SQS
          Properties:
            Queue: !GetAtt EmbedQueue.Arn
            Enabled: !If [SharesWorkers, false, true]
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        EmbedBulk:
          Type: SQS
          Properties:
            Queue: !GetAtt EmbedBulkQueue.Arn
            Enabled: !If [SharesWorkers, false, true]
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        KeepActive:
          Type: Schedule
          Properties: {Schedule: rate(1 day), Input: '{"Records": []}'}

  IndexFunction:
    Type: AWS::Serverless::Function
    Metadata:
      Dockerfile: infra/Dockerfile
      DockerContext: ..
      DockerBuildArgs: {OCR_LANGUAGES: !Ref OcrLanguages, EXTRAS: !Ref Extras, TORCH_INDEX: !Ref TorchIndex, MODEL: !Ref Model}
    Properties:
      PackageType: Image
      ImageConfig: {Command: [functions.index.handler.handler]}
      Role: !GetAtt IndexRole.Arn
      MemorySize: !Ref MemorySize
      EphemeralStorage: {Size: 4096}
      Timeout: 900
      # Under a long load the writer ends its turn by waking itself, more often than the 16 times that Lambda allows.
      RecursiveLoop: Allow
      Events:
        Index:
          Type: SQS
          Properties:
            Queue: !GetAtt IndexQueue.Arn
            Enabled: !If [SharesWorkers, false, true]
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}
        KeepActive:
          Type: Schedule
          Properties: {Schedule: rate(1 day), Input: '{"Records": []}'}

  # Alarms

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  # The extract function empties this queue at once, so its depth would show nothing.
  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: !Sub A step crashed five times. Run `postil show --status failed --stack ${AWS::StackName}`.
      Namespace: AWS/SQS
      MetricName: NumberOfMessagesReceived
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadQueue.QueueName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  InboxDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Changes in the inbox were not taken in. Mend the cause, then redrive the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt InboxDeadQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  IndexBacklogAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The index writer has been behind for half an hour.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt IndexQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 1800
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SweepErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The sweep fails, so lost work is not queued again and removed documents are not purged.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref IntakeFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API answers with server errors.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 4
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ErrorLines:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations:
        - {MetricNamespace: Postil, MetricName: !Sub "${AWS::StackName}-errors", MetricValue: "1"}

  LoggedErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Work failed through no fault of its file. Read the log, then run `postil retry`.
      Namespace: Postil
      MetricName: !Sub ${AWS::StackName}-errors
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  SharedWorkers:
    Value: !Ref SharedWorkers
  Model:
    Value: !Ref Model
  McpUrl:
    Value: !If [HasPublicUrl, !Sub "${PublicUrl}/mcp", !Sub "https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/mcp"]
  ViewerUrl:
    Value: !If [HasPublicUrl, !Sub "${PublicUrl}/", !Sub "https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/"]
  Inbox:
    Value: !Sub s3://${Bucket}/inbox/
  Bucket:
    Value: !Ref Bucket
  Table:
    Value: !Ref Table
  DeadLetters:
    Value: !Ref DeadQueue
  AlarmTopic:
    Value: !Ref AlarmTopic
