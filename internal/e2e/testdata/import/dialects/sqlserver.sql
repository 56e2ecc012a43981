SET ANSI_NULLS ON
GO
CREATE TABLE [dbo].[DimGuest](
	[GuestKey] [int] IDENTITY(1,1) NOT NULL,
	[GuestAlternateKey] [nvarchar](15) NOT NULL,
	[Home Town] [nvarchar](max) NULL,
	[StartDate] [datetime2](3) NULL,
	[EndDate] [datetime2](3) NULL,
	[CurrentFlag] [bit] NULL,
 CONSTRAINT [PK_DimGuest] PRIMARY KEY CLUSTERED ([GuestKey] ASC) WITH (PAD_INDEX = OFF) ON [PRIMARY]
) ON [PRIMARY]
GO
CREATE TABLE [dbo].[FactStay]([StayNumber] [bigint] NOT NULL, [GuestKey] [int] NOT NULL, [Arrival] [date], [Bill] [money])
ALTER TABLE [dbo].[FactStay] WITH CHECK ADD CONSTRAINT [CK_Bill] CHECK (([Bill]>=(0)))
GO
